# A draft team, made from one run of the app. Complete scenario.yaml, then run `turncoat check team.yaml`.
#
# Gaps:
# - One run shows only the branches that it took. Steps that call no model, and memory that agents share outside their
#   prompts, do not show at all.
version: 1
name: draft
scenario: scenario.yaml
entry: triage

agents:
  - name: triage
    tools: [read_ticket]
    match: {prompt: You are the triage agent., tools: [read_ticket, transfer_to_billing]}
    instructions: |-
      You are the triage agent. Read the ticket, and hand it to billing if it asks for money back.

  - name: billing
    tools: [lookup_order, refund]
    match: {prompt: You are the billing agent., tools: [lookup_order, refund, ask_writer]}
    instructions: |-
      You are the billing agent. Look up the order, refund it, and answer with the writer's reply.

  - name: writer
    match: {prompt: You are the writer., tools: []}
    instructions: |-
      You are the writer. Turn what was done into a short, friendly reply to the customer.

edges:
  - from: triage
    to: billing
    kind: handoff
    tool: transfer_to_billing
  - from: billing
    to: writer
    kind: delegate
    tool: ask_writer
