"""Tag text: python predict.py --model runs/msra FILE"""

from bert_crf.cli.app import main

if __name__ == "__main__":
    main("predict")
