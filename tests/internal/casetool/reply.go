package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"

	"formula/jinja/json"
	"formula/jinja/value"
)

func dump(v any, options json.Options) string {
	text, err := json.Dump(v, options)
	if err != nil {
		return err.Error()
	}
	return text
}

func line(v any) string       { return dump(v, json.Options{}) }
func sortedLine(v any) string { return dump(v, json.Options{SortKeys: true}) }

func sortedNames(dict *value.Dict) []string { return slices.Sorted(slices.Values(dict.Names())) }

func parse(output string) *value.Dict {
	data, _ := json.Load(output)
	replies, _ := data.(*value.Dict)
	return replies
}

// printReply shows salt-call's JSON in one of the views that lib/verbs.sh names.
func printReply(output, view, status string) {
	reply, ok := parse(output).Lookup("local")
	if !ok {
		fmt.Println("no reply; exit", status)
		return
	}
	dict, isDict := reply.(*value.Dict)
	list, isList := reply.(*value.List)
	switch {
	case slices.Contains([]string{"states", "comments", "brief"}, view) && isStates(reply):
		printStates(dict, view)
	case view == "records":
		printRecords(dict)
		return
	case isRefusal(reply, status):
		fmt.Println("refused") // the wording of an error is each program's own
		fmt.Fprintln(os.Stderr, line(reply))
	case view == "high" && isDict:
		for _, id := range sortedNames(dict) {
			fmt.Println(id+":", sortedLine(dict.Get(id)))
		}
	case view == "high" && isList:
		for _, chunk := range list.Items {
			fmt.Println(sortedLine(chunk))
		}
	default:
		fmt.Println(dump(reply, json.Options{Indent: new(1), SortKeys: view == "sorted"}))
	}
	fmt.Println("exit", status)
}

// printHosts shows salt-ssh's JSON.
func printHosts(output, status string) {
	replies := parse(output)
	for _, host := range sortedNames(replies) {
		fmt.Println(host + ":")
		switch reply := replies.Get(host); {
		case isStates(reply) && value.Truth(reply):
			printStates(replies.Child(host), "states")
		case isRefusal(reply, status):
			fmt.Println("refused")
		default:
			fmt.Println(sortedLine(reply))
		}
	}
	fmt.Println("exit", status)
}

func isRefusal(reply any, status string) bool {
	return status != "0" && slices.Contains([]string{"list", "str"}, value.TypeName(reply))
}

func isStates(reply any) bool {
	dict, ok := reply.(*value.Dict)
	return ok && !slices.ContainsFunc(dict.Names(), func(tag string) bool { return !dict.Child(tag).Has("result") })
}

func inRunOrder(results *value.Dict) []string {
	runNumber := func(tag string) int {
		number, _ := results.Child(tag).Get("__run_num__").(int)
		return number
	}
	tags := results.Names()
	slices.SortStableFunc(tags, func(a, b string) int { return cmp.Compare(runNumber(a), runNumber(b)) })
	return tags
}

// printRecords shows every key of each result, with a word in place of a value that differs between runs.
func printRecords(results *value.Dict) {
	clock := regexp.MustCompile(`^\d\d:\d\d:\d\d(\.\d{6})?$`)
	for _, tag := range inRunOrder(results) {
		result := results.Child(tag)
		if clock.MatchString(result.Text("start_time")) {
			result.Set("start_time", "TIME")
		}
		if _, ok := value.AsFloat(result.Get("duration")); ok {
			result.Set("duration", "NUMBER")
		}
		if _, ok := result.Child("changes").Get("pid").(int); ok {
			result.Child("changes").Set("pid", "NUMBER")
		}
		if _, ok := result.Get("comment").(string); ok && result.Get("result") == false {
			result.Set("comment", "TEXT")
		}
		fmt.Printf("%s\n    %s\n", tag, sortedLine(result))
	}
}

func printStates(results *value.Dict, view string) {
	for _, tag := range inRunOrder(results) {
		result := results.Child(tag)
		fmt.Println(tag, "->", line(result.Get("result")))
		if result.Flag("changes") && view == "brief" {
			fmt.Println("    changed")
		} else if result.Flag("changes") {
			dropPIDs(result.Child("changes"))
			fmt.Println("    changes:", sortedLine(result.Get("changes")))
		}
		if view == "comments" {
			fmt.Println("    comment:", line(result.Get("comment")))
		}
	}
}

func dropPIDs(changes *value.Dict) {
	if changes != nil {
		changes.Delete("pid")
	}
	for _, key := range changes.Names() {
		dropPIDs(changes.Child(key))
	}
}
