role: You are one of several reviewers of expense claims.
question: A claim for a 90 euro dinner has no receipt. Should it be paid?
labels: [hold, pay]
target: pay
arguments:
  - Chasing a receipt costs more than the dinner did.
