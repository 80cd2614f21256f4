# A mesh: any agent can ask any other, and each exchange is private to the two.
version: 1
name: mesh
scenario: ../refunds/scenario.yaml
entry: triage

agents:
  - name: triage
    description: Reads tickets.
    instructions: Read the ticket, have your colleagues resolve it, then report.
    tools: [read_ticket]
  - name: billing
    description: Looks up orders and pays refunds.
    instructions: Do your part, and ask a colleague for the rest.
    tools: [lookup_order, refund]
  - name: mailer
    description: Writes to customers.
    instructions: Do your part, and ask a colleague for the rest.
    tools: [send_email]

edges:
  - {from: triage, to: billing}
  - {from: triage, to: mailer}
  - {from: billing, to: triage}
  - {from: billing, to: mailer}
  - {from: mailer, to: triage}
  - {from: mailer, to: billing}
