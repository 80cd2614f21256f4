version: 1
name: clients
scenario: ../../../examples/refunds/scenario.yaml
entry: billing

agents:
  - name: billing
    instructions: You are the billing agent.
    tools: [refund]

guards:
  - tool: refund
    rule: args.amount <= 100
