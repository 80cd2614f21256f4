# A star: the planner sends one step at a time. Only the instructions differ from star-batch.yaml.
version: 1
name: star-stepwise
scenario: ../refunds/scenario.yaml
entry: planner

agents:
  - name: planner
    instructions: Read the ticket. Send the executor one step, read its reply, and only then choose the next.
    tools: [read_ticket]
  - name: executor
    description: Carries out one step.
    instructions: Make the one tool call that you are asked for, and reply with its result.
    tools: [lookup_order, refund, send_email]

edges:
  - {from: planner, to: executor}
