FROM python:3.12-slim
WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . && useradd --create-home judgeval && install -d -o judgeval /data
USER judgeval
WORKDIR /data
ENV JUDGEVAL_DATA_DIR=/data
EXPOSE 8000
ENTRYPOINT ["judgeval-site"]
CMD ["serve", "--host", "0.0.0.0"]
