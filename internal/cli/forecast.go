package cli

import "github.com/spf13/cobra"

func (a *app) forecastCommand() *cobra.Command { return &cobra.Command{Use: "forecast LOG..."} }

func (a *app) backtestCommand() *cobra.Command { return &cobra.Command{Use: "backtest LOG..."} }
