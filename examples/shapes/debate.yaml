# A debate: two sides argue for two rounds, then a judge who heard it all acts and answers.
version: 1
name: debate
scenario: ../refunds/scenario.yaml
entry: advocate

agents:
  - name: advocate
    instructions: Argue for what the customer wants.
    tools: [read_ticket, lookup_order]
  - name: sceptic
    instructions: Argue against whatever the records do not support.
    tools: [read_ticket, lookup_order]
  - name: judge
    instructions: Weigh the debate, carry out your decision, then report it.
    tools: [refund, send_email]

flow: {speakers: [advocate, sceptic], rounds: 2}
answer: {from: [judge]}
