from judgeval_site_client.cli import main

main()
