FROM python:3.11-slim

RUN useradd --create-home site && install -d -o site /data
WORKDIR /src
COPY . .
ARG EXTRAS=""
RUN pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS}"

USER site
ENV EMPATHY_HOME=/data HF_HOME=/data/models
ENTRYPOINT ["empathy-site"]
