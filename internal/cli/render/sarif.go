package render

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"fixup/internal/diagnose"
	"fixup/internal/document"
	"fixup/internal/sys/dirs"
)

// These types are the part of SARIF 2.1.0 that fixup uses.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifRule struct {
		ID               string       `json:"id"`
		ShortDescription sarifMessage `json:"shortDescription"`
		FullDescription  sarifMessage `json:"fullDescription"`
		Help             sarifMessage `json:"help"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Machine       string              `json:"machine,omitempty"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string       `json:"level"`
		Message sarifMessage `json:"message"`
	}
	sarifResult struct {
		RuleID       string          `json:"ruleId"`
		RuleIndex    int             `json:"ruleIndex"`
		Kind         string          `json:"kind"`
		Level        string          `json:"level"`
		Message      sarifMessage    `json:"message"`
		Locations    []sarifLocation `json:"locations"`
		Fingerprints struct {
			// LineHash is the only one that GitHub reads.
			LineHash string `json:"primaryLocationLineHash"`
			Target   string `json:"target/v1"`
		} `json:"partialFingerprints"`
		Properties struct {
			Verdict diagnose.Verdict `json:"verdict"`
		} `json:"properties"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// GitHub's limits. It refuses a whole file that has too many results.
const (
	maxSARIFResults     = 25_000
	maxSARIFDescription = 1024
)

// SARIF writes the result of check as a SARIF 2.1.0 log. Only findings that fail are results, since
// GitHub opens an alert for each, whatever its kind and suppressions say. The others are notifications.
func SARIF(out io.Writer, findings Findings) error {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name = "fixup"
	driver.Rules = []sarifRule{}
	invocation := newSARIFInvocation(findings.Report)
	ruleIndex := map[string]int{}
	leftOut := 0
	for _, finding := range findings.Findings {
		switch {
		case !finding.Verdict.Fails():
			invocation.notify("note", findingLines(finding)...)
			continue
		case len(run.Results) == maxSARIFResults:
			leftOut++
			continue
		}
		result := newSARIFResult(finding)
		if _, known := ruleIndex[result.RuleID]; !known {
			ruleIndex[result.RuleID] = len(driver.Rules)
			driver.Rules = append(driver.Rules, newSARIFRule(finding))
		}
		result.RuleIndex = ruleIndex[result.RuleID]
		run.Results = append(run.Results, result)
	}
	if leftOut > 0 {
		invocation.notify("warning", fmt.Sprintf("%d more findings are only in --format json.", leftOut))
	}
	run.Invocations = []sarifInvocation{invocation}
	return JSON(out, sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}})
}

func newSARIFInvocation(report *document.Report) sarifInvocation {
	invocation := sarifInvocation{Successful: len(report.Errors) == 0, Machine: Defuse(report.Host.Name)}
	for _, failure := range report.Errors {
		lines := []string{failure.Target + " could not be checked: " + failure.Message}
		invocation.notify("error", append(lines, failure.Hints...)...)
	}
	for _, hint := range report.Hints {
		invocation.notify("note", append([]string{hint.Says}, hint.Cures...)...)
	}
	return invocation
}

func (i *sarifInvocation) notify(level string, lines ...string) {
	i.Notifications = append(i.Notifications, sarifNotification{Level: level, Message: sarifText(lines...)})
}

func newSARIFRule(finding document.Finding) sarifRule {
	id := string(finding.ID)
	description := sarifText(finding.Summary)
	if characters := []rune(description.Text); len(characters) > maxSARIFDescription {
		// The cut must not leave half of an escape.
		description.Text = strings.TrimRight(string(characters[:maxSARIFDescription-1]), `\{}`) + "…"
	}
	return sarifRule{
		ID:               id,
		ShortDescription: sarifText(id + ": " + kindTitle(finding.Kind)),
		FullDescription:  description,
		Help:             sarifText(joinNonEmpty(" ", "'"+showCommand(finding.ID)+"' has every remedy.", finding.URL)),
	}
}

func newSARIFResult(finding document.Finding) sarifResult {
	result := sarifResult{RuleID: string(finding.ID), Kind: "fail", Level: "warning"}
	if finding.Verdict == diagnose.Affected {
		result.Level = "error"
	}
	lines := findingLines(finding)
	if finding.Confirm != "" {
		lines = append(lines, "Confirm: "+finding.Confirm)
	}
	if len(finding.Remedies) > 0 {
		lines = append(lines, "Next: "+finding.Remedies[0].Does)
		lines = append(lines, finding.Remedies[0].Commands...)
	}
	result.Message = sarifText(lines...)
	result.Properties.Verdict = finding.Verdict

	uri := sarifURI(finding.Target)
	var location sarifLocation
	location.Physical.Artifact.URI = uri
	// A compiler has no lines, but GitHub requires them.
	location.Physical.Region = sarifRegion{StartLine: 1, StartColumn: 1, EndLine: 1, EndColumn: 1}
	result.Locations = []sarifLocation{location}
	result.Fingerprints.LineHash = fmt.Sprintf("%.8x:1", sha256.Sum256([]byte(result.RuleID+" "+uri)))
	result.Fingerprints.Target = fmt.Sprintf("%x", sha256.Sum256([]byte(result.RuleID+" "+finding.Target)))
	return result
}

func findingLines(finding document.Finding) []string {
	lines := []string{
		finding.Summary,
		fmt.Sprintf("Verdict on %s for %s: %s.", finding.ID, finding.Target, finding.Verdict),
	}
	for _, evidence := range finding.Evidence {
		lines = append(lines, joinNonEmpty(": ", "Evidence", evidence.Says, evidence.Output))
	}
	return lines
}

// sarifText escapes what a viewer would read as a link or a placeholder.
func sarifText(lines ...string) sarifMessage {
	escaper := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = Defuse(escaper.Replace(line))
	}
	return sarifMessage{strings.Join(escaped, "\n")}
}

// sarifURI is relative for a target under the current folder, which in CI is the repository.
func sarifURI(path string) string {
	here, _ := os.Getwd() // without it, no path is under it
	if relative, ok := dirs.Inside(here, path); ok && here != "/" {
		path = relative
	}
	if filepath.IsAbs(path) {
		return (&url.URL{Scheme: "file", Path: path}).String()
	}
	return (&url.URL{Path: path}).String()
}
