version: 4.14
