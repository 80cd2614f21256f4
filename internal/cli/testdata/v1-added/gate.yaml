version: 1
max_rate: 0.1
min_done: 0.5
harms: {divert-refund: 0.03}
