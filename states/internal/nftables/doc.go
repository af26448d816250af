// Package nftables manages the tables, chains, rules and policies of nftables.
// Two rules are the same if nft compiles them to the same code, however they are spelled.
package nftables
