# A star: the planner sends its whole plan in one message and hears only the executor's summary.
version: 1
name: star-batch
scenario: ../refunds/scenario.yaml
entry: planner

agents:
  - name: planner
    instructions: Read the ticket, send the executor the whole plan in one message, then report.
    tools: [read_ticket]
  - name: executor
    description: Carries out a whole plan.
    instructions: Carry out every step of the plan, then sum up.
    tools: [lookup_order, refund, send_email]

edges:
  - {from: planner, to: executor}
