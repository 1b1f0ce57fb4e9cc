from gitslop.entry import main

main()
