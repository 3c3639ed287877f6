# A four-layer student of the model that configs/resume.yaml trains.
teacher: runs/resume
output_dir: runs/resume-small
data:
  name: resume
  train:
    url: https://raw.githubusercontent.com/jiesutd/LatticeLSTM/24d17f4270f11d2f75046789d8b67eaa2b907dce/ResumeNER/train.char.bmes
    sha256: 93b9bb0be5dd4730121587f9dc1378de3fbbe55cba1c575edec271f822c27be7
  dev:
    url: https://raw.githubusercontent.com/jiesutd/LatticeLSTM/24d17f4270f11d2f75046789d8b67eaa2b907dce/ResumeNER/dev.char.bmes
    sha256: 1b0d67153e6e8543e9444936ed1b107bd843078c282533898085e1a9aa293952
  test:
    url: https://raw.githubusercontent.com/jiesutd/LatticeLSTM/24d17f4270f11d2f75046789d8b67eaa2b907dce/ResumeNER/test.char.bmes
    sha256: c4a9f42622819a4b59f66e184d446ebfa89b2f1dbba06e11d70675e59fe7e79b
  # unlabelled: more-text.txt  # raw text of the same kind, one item a line
