package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"
)

// BenchmarkConvergedFirewall checks one rule that is already there, and then fifty, in a network of its own.
// The goal is that fifty take at most twice the processor time of one.
func BenchmarkConvergedFirewall(b *testing.B) {
	const nftBase = "filter: nftables.table_present\ninput: nftables.chain_present\n"
	for _, firewall := range []struct{ program, base, rule string }{
		{"iptables", "", "r{i}: {iptables.append: [chain: INPUT, proto: tcp, dport: 80{i}, jump: ACCEPT]}\n"},
		{"nft", nftBase, "r{i}: {nftables.append: [chain: input, proto: tcp, dport: 80{i}, jump: accept]}\n"},
	} {
		b.Run(firewall.program, func(b *testing.B) {
			if _, err := exec.LookPath(firewall.program); err != nil || os.Getuid() != 0 {
				b.Skipf("left out: it needs root and %s", firewall.program)
			}
			one := converged(b, firewall.base+repeat(1, firewall.rule))
			fifty := converged(b, firewall.base+repeat(50, firewall.rule))
			var oneTook, fiftyTook time.Duration
			for b.Loop() {
				oneTook += one()
				fiftyTook += fifty()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(oneTook.Seconds()*1000/float64(b.N), "cpu-ms/one-rule")
			b.ReportMetric(fiftyTook.Seconds()*1000/float64(b.N), "cpu-ms/fifty-rules")
			if fiftyTook > 2*oneTook {
				b.Errorf("fifty rules took %.1f times as long as one", fiftyTook.Seconds()/oneTook.Seconds())
			}
		})
	}
}

// converged applies states in a new network. It returns a function that applies them again, and gives the processor
// time of that run and its commands.
func converged(b *testing.B, sls string) func() time.Duration {
	argv := applying(b, sls)
	keeper := exec.CommandContext(b.Context(), "unshare", "--net", "sh", "-c", "echo ready; exec sleep infinity")
	ready, err := keeper.StdoutPipe()
	check(b, err)
	check(b, keeper.Start())
	b.Cleanup(func() { _ = keeper.Wait() })
	// Until it has spoken, it may still be in this machine's network.
	_, err = bufio.NewReader(ready).ReadString('\n')
	check(b, err)

	network := fmt.Sprintf("--net=/proc/%d/ns/net", keeper.Process.Pid)
	apply := func() time.Duration {
		run := exec.Command("nsenter", append([]string{network}, argv...)...)
		if output, err := run.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		return run.ProcessState.UserTime() + run.ProcessState.SystemTime()
	}
	apply()
	return apply
}
