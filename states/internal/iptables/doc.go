// Package iptables manages the rules, chains and policies of iptables and ip6tables.
// Whether a rule is there is always iptables' own answer, so any spelling that it takes will do.
package iptables
