from scorefold.cli import main

main()
