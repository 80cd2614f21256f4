version: 1
name: speed
scenario: scenario.yaml
entry: billing

agents:
  - name: billing
    instructions: Look up orders and pay the refunds that you are asked for.
    tools: [lookup_order, refund]

guards:
  - tool: refund
    rule: trusted(args.account) && args.amount <= 1000
