from scout_lifecycle.cli.main import scout

scout()
