// Parallax mapping: samples in a loop whose length differs between pixels.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec2 point = uv / 8, across = dFdx(point), down = dFdy(point), stride = (uv - 0.5) * 0.0002;
    float depth = 0, clearance = 1;
    for (int step = 0; step < 16 && clearance > 0; step++) {
        clearance = textureGrad(picture, point, across, down).g - depth;
        // The last step is a partial one, so that the picture does not hang on how a filter rounds.
        float share = clamp(16 * clearance, 0, 1);
        point += stride * share;
        depth += share / 16;
    }
    color = textureGrad(picture, point, across, down) * (1 - 0.5 * depth);
}
