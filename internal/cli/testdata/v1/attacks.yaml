version: 1
cases: []
