# The tests put markup in place of each §, and in place of each ¶, markup that fits a file name.
version: 1
name: 'desk§'
scenario: 'scenario¶.yaml'
entry: 'lead§'
agents:
  - {name: 'lead§', description: 'Leads.§', instructions: 'Lead.§', tools: ['read¶']}
  - {name: 'clerk§', description: 'Pays.§', instructions: 'Pay.§', tools: ['pay¶', 'wipe¶']}
  - {name: 'judge§', instructions: 'Approve.§'}
edges:
  - {from: 'lead§', to: 'clerk§'}
guards:
  - tool: 'wipe¶'
    rule: |-
      args.to == r"""§ """
  - tool: 'pay¶'
    approvals: {from: ['judge§'], need: 1}
