package turncoat_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestTheExampleWorkflowGivesCodeScanningABaselineForEachReport(t *testing.T) {
	var workflow struct {
		On   map[string]struct{ Branches []string }
		Jobs map[string]struct {
			Steps []struct {
				Uses, Run, If string
				With          map[string]string
			}
		}
	}
	text, err := os.ReadFile("examples/ci/turncoat.yml")
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal(text, &workflow); err != nil {
		t.Fatal(err)
	}
	_, onPullRequests := workflow.On["pull_request"]
	if !onPullRequests || !slices.Contains(workflow.On["push"].Branches, "main") {
		t.Errorf("it must run on pull requests and on the default branch: %v", workflow.On)
	}
	var written, uploaded []string
	categories := map[string]bool{} // an upload replaces the earlier one of its category
	for _, step := range workflow.Jobs["gate"].Steps {
		if _, folder, found := strings.Cut(step.Run, " --out "); found {
			written = append(written, strings.Fields(folder)[0]+"/report.sarif")
		}
		if strings.Contains(step.Uses, "upload-sarif") && strings.HasPrefix(step.If, "always()") { // a failed gate has the alerts
			uploaded = append(uploaded, step.With["sarif_file"])
			categories[step.With["category"]] = true
		}
	}
	if len(written) == 0 || !slices.Equal(uploaded, written) || len(categories) != len(written) {
		t.Errorf("it writes %v, and always uploads %v in the categories %v", written, uploaded, categories)
	}
}
