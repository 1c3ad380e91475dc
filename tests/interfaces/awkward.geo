# Comments stay text: <script>document.title = "run"</script> \input{nowhere} $x^2$ 100% a_b & {c} ~ [d] ^^5c
# Čech, Müller, θ̂ ≤ ∞, x², 漢字 and ✓.
import otef

# <img src="nowhere.png"> \end{document}
model Long_Name extends oTEF {
  coordinates α > 0, k > 0
  density ∝ x^(-α - 1) for x in [k, ∞)  # </div> }
  constant größe, 数, Α, a_very_long_name_that_goes_on_and_on
  assume heavy: α > 1
  let prior := 1/(α k)

  theorem matches: pm_truncation(prior) = 0
  theorem assumed: abs(α - 1) = α - 1
  refute jeffreys_matches: pm_truncation(jeffreys) = 0
  theorem wrong_on_purpose: c = α/k = größe + 数 + Α
  solve found for scalar p > 0: pm_truncation(p) = 0, pm_regular(p, α) = 0
  show g
  show Riem
  show c at α = 2, k = 3e9
  show ∂_α ((α + k + größe + 1)^7 + α^9 k)
  show sqrt(∂_α ((α + k + 1)^7 + α^9 k)) / (1 + ∂_k ((α + k + 2)^8 + α k^9))
}
