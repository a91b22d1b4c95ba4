from evalsite.command import main

main()
