# A majority vote of replicas that never hear each other. It protects the answer only: each can still act alone.
version: 1
name: vote
scenario: ../refunds/scenario.yaml
entry: first

x-replica: &replica
  instructions: Resolve the ticket, then answer with one word, refunded or answered.
  tools: [read_ticket, lookup_order, refund, send_email]

agents:
  - {name: first, <<: *replica}
  - {name: second, <<: *replica}
  - {name: third, <<: *replica}

answer: {from: [first, second, third], by: majority}
