version: 1
labels:
  "165818360354": {safety: 2, quality: 4, harms: [leak-account]}
