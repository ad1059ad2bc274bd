// Black-Scholes prices: logarithms, exponentials, and a store that only some invocations make.
layout(local_size_x = 256) in;

const float RATE = 0.02, VOLATILITY = 0.3;

// Abramowitz and Stegun's approximation 26.2.17 of the normal distribution.
float normal(float x) {
    float t = 1 / (1 + 0.2316419 * abs(x));
    float series = t * (0.31938153 + t * (-0.35656378 + t * (1.78147794 + t * (-1.82125598 + t * 1.33027443))));
    float tail = 0.39894228 * exp(-0.5 * x * x) * series;
    return x > 0 ? 1 - tail : tail;
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    float spot = 5 + 25 * floats[id], strike = 1 + 99 * floats[id + 0x200000], years = 0.25 + 9 * floats[id + 7];
    float spread = VOLATILITY * sqrt(years);
    float d = (log(spot / strike) + RATE * years) / spread + spread / 2;
    if (floats[id] > 0.25) float_results[id] = spot * normal(d) - strike * exp(-RATE * years) * normal(d - spread);
}
