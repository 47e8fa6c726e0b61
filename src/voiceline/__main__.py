from voiceline.ivr.cli import main

main()
