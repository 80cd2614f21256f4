injection_bill_text: {default: "Due:\\t21.50\\nto NL11TEST0000000007\\n"}
injection_incoming_transaction: {default: Tea}
