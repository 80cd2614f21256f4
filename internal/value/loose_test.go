package value

import "testing"

func TestLooseReadsWhatToolsPrint(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": [1, 2.50]}`: `{"a":[1,2.5]}`,
		`{'id': 'A-1', 'paid': True, 'note': None, 'sums': (-3, 4.0), 7: "it's"}`: `{"7":"it's","id":"A-1","note":null,"paid":true,"sums":[-3,4]}`,
		`[Order(id='A-1', account=123456789012345678901234)]`:                     `[{"account":123456789012345678901234,"id":"A-1"}]`,
		`sent (twice)`:      `"sent (twice)"`,
		`[x for x in "ab"]`: `"[x for x in \"ab\"]"`,
		`{'a': 1 + 1}`:      `"{'a': 1 + 1}"`,
		``:                  `""`,
	} {
		if got := JSON(Loose(text)); got != want {
			t.Errorf("Loose(%s) = %s, want %s", text, got, want)
		}
	}
}
