from bert_crf.cli.app import main

main()
