from anchorlab.cli.main import main

main()
