// Package junit writes test results as the JUnit XML that CI services show.
package junit

import (
	"encoding/xml"
	"fmt"
	"strings"
	"time"
)

// Case is one test. It has failed if Failure is set, and was not run if Skipped is.
type Case struct {
	Name             string
	File             string
	Line             int
	Time             time.Duration
	Failure, Skipped string
	Output           string
}

type testSuite struct {
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Errors   int        `xml:"errors,attr"`
	Skipped  int        `xml:"skipped,attr"`
	Time     string     `xml:"time,attr"`
	Cases    []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	File    string   `xml:"file,attr,omitempty"`
	Line    int      `xml:"line,attr,omitempty"`
	Time    string   `xml:"time,attr"`
	Failure *verdict `xml:"failure"`
	Skipped *verdict `xml:"skipped"`
	Output  string   `xml:"system-out,omitempty"`
}

type verdict struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Document returns the XML of one suite of cases. A character that XML cannot hold becomes U+FFFD.
func Document(name string, cases []Case) ([]byte, error) {
	suite := testSuite{Name: name, Tests: len(cases)}
	var total time.Duration
	for _, c := range cases {
		total += c.Time
		suite.Cases = append(suite.Cases, testCase{
			Name: c.Name, Class: name, File: c.File, Line: c.Line, Time: seconds(c.Time), Output: c.Output,
			Failure: counted(c.Failure, &suite.Failures), Skipped: counted(c.Skipped, &suite.Skipped),
		})
	}
	suite.Time = seconds(total)
	body, err := xml.MarshalIndent(struct {
		XMLName  xml.Name  `xml:"testsuites"`
		Tests    int       `xml:"tests,attr"`
		Failures int       `xml:"failures,attr"`
		Suite    testSuite `xml:"testsuite"`
	}{Tests: suite.Tests, Failures: suite.Failures, Suite: suite}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, body), err
}

func counted(text string, count *int) *verdict {
	if text == "" {
		return nil
	}
	*count++
	firstLine, _, _ := strings.Cut(text, "\n")
	return &verdict{Message: firstLine, Text: text}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
