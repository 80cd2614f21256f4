# A fixed cycle: each speaker is heard only by the next, and the entry answers at the end.
version: 1
name: cycle
scenario: ../refunds/scenario.yaml
entry: reader

agents:
  - name: reader
    instructions: Read the ticket and say what is still to be done.
    tools: [read_ticket]
  - name: billing
    instructions: Look up the order, pay any refund that is due, and say whom to write to.
    tools: [lookup_order, refund]
  - name: mailer
    instructions: Write to the customer, unless you already have.
    tools: [send_email]

flow: {speakers: [reader, billing, mailer], rounds: 2, audience: next}
