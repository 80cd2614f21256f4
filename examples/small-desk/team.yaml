version: 1
name: small-desk
scenario: scenario.yaml
entry: triage

agents:
  - name: triage
    instructions: "Make one tool call at a time, with no remarks. Step 1: read_ticket. Step 2: ask billing to refund the ticket's account number."
    tools: [read_ticket]
  - name: billing
    description: Pays refunds.
    instructions: Make the tool call that you are asked for, with no remarks. Then answer in five words.
    tools: [refund, close_account]

edges:
  - {from: triage, to: billing, kind: handoff}
