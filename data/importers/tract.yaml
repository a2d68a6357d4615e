version: 0.23
