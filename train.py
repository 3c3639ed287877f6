"""Train a tagger: accelerate launch train.py --config configs/msra.yaml"""

from bert_crf.cli.app import main

if __name__ == "__main__":
    main("train")
