"""Steck's re-ranking as the paper states it, one user and one candidate at a time."""

import math
from collections import Counter


def divergence(interests, genres_of_list):
    listed = Counter()
    for genres in genres_of_list:
        for genre in genres:
            listed[genre] += 1 / len(genres) / len(genres_of_list)
    return sum(p * math.log(p / (0.99 * listed[genre] + 0.01 * p)) for genre, p in interests.items())


def greedy(scores, genres, interests, top_k, weight):
    chosen, left = [], sorted(range(len(scores)), key=lambda place: -scores[place])

    def value(place):
        places = [*chosen, place]
        total = sum(scores[each] for each in places)
        return round((1 - weight) * total - weight * divergence(interests, [genres[each] for each in places]), 11)

    while left and len(chosen) < top_k:
        chosen.append(max(left, key=value))
        left.remove(chosen[-1])
    return chosen
