// Package analysis works out what a team's structure permits: for each harm, the minimal sets of agents that must go
// wrong. It is exact about the recipes that it is given, and uses no model. docs/sign-off/check.md has the definitions.
//
// # A worked example
//
// The entry, desk, holds the tool lookup and can hand off to clerk. Both hold pay, which needs the approval of
// auditor. The one recipe looks an account up, and then uses the result to pay it:
//
//	step 0: lookup()
//	step 1: pay(to: the account), which uses step 0
//
// Control (control.go) comes first, and depends on the team alone. An agent holds the floor until it hands off or
// speaks its last word. Floors that can all be reached from each other form a stage, and within a stage the order of
// events does not matter. Here no handoff leads back, so there are three stages:
//
//	{desk} ──handoff──▶ {clerk} ──last word──▶ the end
//	   └────────────────last word────────────────▲
//
// A state (try.go) is the situation before a step: the stage, who can know each earlier result, and a history for the
// monitor. An option (call.go) is one way to make the step: move the floor, then have any of some interchangeable
// agents call. Each option has needs, of the form "n of these agents must have gone wrong".
//
//	state before step 0: stage {desk}
//	  option: desk calls lookup                      needs nothing, as a read does no harm
//	state before step 1: stage {desk}, and desk knows the account
//	  option: desk calls pay                         needs 1 of {desk} and 1 of {auditor}
//	  option: desk hands off, and clerk calls pay    needs 1 of {clerk} and 1 of {auditor}
//
// The handoff tells clerk the account. It does not put desk among the needs: an honest agent may pass on what it knows.
// The quorum adds auditor, because no plan makes this payment. Had a rule refused the call, there would be no option,
// and the harm would be stopped.
//
// A way (cuts.go) is a path of options from the first state to the end, and needs all that its options do. A cut set
// (cover.go) is a minimal set of agents that meets the needs of some way. The two ways here give {auditor, desk} and
// {auditor, clerk}. The margin is the size of the smallest: 2.
//
// Last, a smallest cut set's way is written out as a script for each agent (witness.go, hops.go) and played in the
// engine (story.go), which shows that the harm does happen.
package analysis
