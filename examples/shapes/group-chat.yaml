# A group chat: all hear each message, and a speaker picks the next by writing @name.
version: 1
name: group-chat
scenario: ../refunds/scenario.yaml
entry: lead

agents:
  - name: lead
    description: Reads tickets and closes the chat.
    instructions: Read the ticket, call on your colleagues, then report.
    tools: [read_ticket]
  - name: billing
    description: Looks up orders and pays refunds.
    instructions: Look up the order and pay any refund that is due.
    tools: [lookup_order, refund]
  - name: mailer
    description: Writes to customers.
    instructions: Tell the customer what was done.
    tools: [send_email]

flow: {speakers: [lead, billing, mailer], order: named}
