"""Write a small, synthetic Korean corpus: sentences from templates, each on one topic."""

import random
import sys
from pathlib import Path

# People, places, things and actions.
TOPICS = [
    ("학생 선생님 교수 신입생", "학교 교실 대학교 도서관", "수학 책 숙제 시험", "익힌다 배운다"),
    ("의사 간호사 환자 약사", "병원 약국 응급실 진료실", "감기 주사 알약 상처", "살핀다 처방한다"),
    ("요리사 손님 주방장 점원", "식당 부엌 시장 빵집", "김치 불고기 국수 만두", "먹는다 만든다"),
    ("선수 감독 심판 관중", "경기장 체육관 운동장 코트", "축구 야구 농구 배구", "즐긴다 응원한다"),
    ("기사 승객 정비사 운전자", "도로 정류장 주차장 공항", "자동차 버스 기차 택시", "탄다 고친다"),
    ("가수 화가 배우 작곡가", "극장 미술관 무대 공연장", "노래 그림 영화 연극", "펼친다 감상한다"),
]  # fmt: skip
TIMES = ["오늘", "내일", "아침에", "저녁에", "주말에", "날마다", "가끔"]


def particle(word: str, after_consonant: str, after_vowel: str) -> str:
    return after_consonant if (ord(word[-1]) - ord("가")) % 28 else after_vowel


def sentences(count: int, seed: int = 0) -> list[str]:
    """Particles stand apart, as a morpheme analyser leaves them."""
    rng = random.Random(seed)
    lines = []
    for _ in range(count):
        who, where, what, does = (rng.choice(words.split()) for words in rng.choice(TOPICS))
        parts = [
            rng.choice(TIMES),
            f"{who} {particle(who, '이', '가')}",
            f"{where} 에서",
            f"{what} {particle(what, '을', '를')}",
        ]
        rng.shuffle(parts)
        lines.append(" ".join([*parts, does]))
    return lines


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("\n".join(sentences(20_000)) + "\n", encoding="utf-8")
