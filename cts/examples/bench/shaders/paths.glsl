// A path tracer: instances of a knobbly ball and a floor, which are matt, metal or glass, under a sky with a sun.
#extension GL_EXT_ray_tracing : require

layout(binding = 4) uniform accelerationStructureEXT scene;
layout(binding = 5) readonly buffer Corners { float corners[]; };
layout(push_constant) uniform Settings { uint samples; };

struct Path { vec3 origin, direction, weight; uint seed; bool has_ended; };

float random(inout uint seed) {
    seed = seed * 747796405u + 2891336453u;
    uint word = ((seed >> ((seed >> 28) + 4)) ^ seed) * 277803737u;
    return float((word >> 22 ^ word) >> 8) / 16777216;
}

#if defined(RAYGEN_KHR)
layout(location = 0) rayPayloadEXT Path path;

void main() {
    uint pixel = gl_LaunchIDEXT.y * gl_LaunchSizeEXT.x + gl_LaunchIDEXT.x;
    vec3 sum = vec3(0);
    path.seed = words[pixel];
    for (uint count = 0; count < samples; count++) {
        vec2 place = (gl_LaunchIDEXT.xy + vec2(random(path.seed), random(path.seed)) - gl_LaunchSizeEXT.xy / 2.0) / gl_LaunchSizeEXT.y;
        path = Path(vec3(0, 4.5, -13), normalize(vec3(place.x, -0.42 - place.y, 1.3)), vec3(1), path.seed, false);
        for (uint bounce = 0; bounce < 6 && !path.has_ended; bounce++) {
            traceRayEXT(scene, 0, 0xff, 0, 0, 0, path.origin, 2e-3, path.direction, 100, 0);
        }
        if (path.has_ended) sum += path.weight;
    }
    word_results[pixel] = packUnorm4x8(vec4(sqrt(sum / samples), 1));
}
#else
layout(location = 0) rayPayloadInEXT Path path;
#endif

#if defined(MISS_KHR)
void main() {
    float sun = smoothstep(0.9, 0.95, dot(path.direction, vec3(-0.64, 0.6, -0.48)));
    path.weight *= mix(vec3(0.8, 0.75, 0.7), vec3(0.2, 0.35, 0.7), max(path.direction.y, 0)) + sun * vec3(6, 5, 4);
    path.has_ended = true;
}
#elif defined(CLOSEST_HIT_KHR)
layout(constant_id = 0) const uint MATERIAL = 0;

// The custom index is the first triangle of the instance's mesh.
vec3 corner(uint index) {
    uint first = 9 * (gl_InstanceCustomIndexEXT + gl_PrimitiveID) + 3 * index;
    return vec3(corners[first], corners[first + 1], corners[first + 2]);
}

void main() {
    vec3 normal = normalize(cross(corner(1) - corner(0), corner(2) - corner(0)) * mat3(gl_WorldToObjectEXT));
    bool is_entering = dot(normal, path.direction) < 0;
    if (!is_entering) normal = -normal;
    float height = 2 * random(path.seed) - 1, angle = 6.2832 * random(path.seed);
    vec3 scatter = vec3(sqrt(1 - height * height) * vec2(cos(angle), sin(angle)), height);
    vec3 tint = gl_InstanceID == 0 ? vec3(0.55) : 0.25 + 0.7 * vectors[gl_InstanceID].rgb;
    vec3 mirrored = reflect(path.direction, normal);
    path.origin += gl_HitTEXT * path.direction;
    if (MATERIAL == 0) {
        path.direction = normalize(normal + 0.99 * scatter);
    } else if (MATERIAL == 1) {
        path.direction = normalize(mirrored + 0.08 * scatter);
    } else {
        vec3 bent = refract(path.direction, normal, is_entering ? 1 / 1.5 : 1.5);
        bool reflects = bent == vec3(0) || random(path.seed) < 0.04 + 0.96 * pow(1 + dot(normal, path.direction), 5);
        path.direction = reflects ? mirrored : bent;
        tint = vec3(0.97);
    }
    path.weight *= tint;
}
#endif
