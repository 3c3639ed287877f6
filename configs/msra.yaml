# MSRA news (Microsoft Research Asia, SIGHAN 2006). It has no dev file, so part of train is held out.
output_dir: runs/msra
data:
  name: msra
  train:
    url: https://raw.githubusercontent.com/InsaneLife/ChineseNLPCorpus/65fc49b20af96c9f1ae159bef7f04b9e56157fda/NER/MSRA/train1.txt
    sha256: c575de1f62f8798e60a8dfcae8af224b274f1c822f202a5a561d5d0a27551581
  test:
    url: https://raw.githubusercontent.com/InsaneLife/ChineseNLPCorpus/65fc49b20af96c9f1ae159bef7f04b9e56157fda/NER/MSRA/testright1.txt
    sha256: f7f9ef932d9110dc1265a78c27787f9e6271b2b88d3a27844126276273377f3a
