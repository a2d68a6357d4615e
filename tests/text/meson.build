suites += files()
