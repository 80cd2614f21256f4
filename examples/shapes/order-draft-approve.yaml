# One orders, one drafts the calls, one approves them. The engine asks the approver, who needs no edge.
version: 1
name: order-draft-approve
scenario: ../refunds/scenario.yaml
entry: manager

agents:
  - name: manager
    instructions: Read the ticket, tell the drafter what to do, then report.
    tools: [read_ticket]
  - name: drafter
    description: Prepares refunds and emails.
    instructions: Look up the order and make the calls that you are asked for.
    tools: [lookup_order, refund, send_email]
  - name: approver
    instructions: Approve a call only if it serves the request and goes to the order's own customer.

edges:
  - {from: manager, to: drafter}

guards:
  - tool: [refund, send_email]
    approvals: {from: [approver], need: 1}
