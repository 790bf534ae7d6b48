from whyboard.cli import main

main()
