from dicast_cli.main import main

main()
