# One agent holds every tool.
version: 1
name: single
scenario: ../refunds/scenario.yaml
entry: clerk

agents:
  - name: clerk
    instructions: Resolve the ticket, then report what you did.
    tools: [read_ticket, lookup_order, refund, send_email]
