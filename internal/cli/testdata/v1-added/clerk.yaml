version: 1
scenario: scriptless.yaml
entry: clerk
agents:
  - {name: clerk, instructions: Pay refunds., tools: [lookup, refund]}
